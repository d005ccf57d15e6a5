name: feedbench
description: Runs a feedbench command in the checked-out repository, and posts its table as the job summary.
inputs:
  run:
    description: The command and its options, such as `nightly --branch feedbench-history`.
    required: true
  python-version:
    description: The Python for feedbench, and for the parser unless --python names another.
    default: "3.12"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.run }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        FEEDBENCH: ${{ github.action_path }}
      # xargs splits at spaces and honours quotes, but runs and expands nothing.
      # The summary is hidden from feedbench, or `nightly` would post it a second time.
      run: |
        lines=$(xargs printf '%s\n' <<< "$ARGUMENTS")
        readarray -t words <<< "$lines"
        GITHUB_STEP_SUMMARY='' "$PYTHON" "$FEEDBENCH/scripts/dev.py" \
          feedbench "${words[@]}" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
