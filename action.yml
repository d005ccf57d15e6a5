name: feedbench
description: Runs a feedbench command in the checked-out repository, and posts its table as the job summary.
inputs:
  run:
    description: The command and its options, such as `nightly --branch feedbench-history`.
    required: true
  setup:
    description: Peers to set up first, such as `vllm smg`. Their environments are cached.
    default: ""
  comment:
    description: With `true`, keep the table for the workflow that comments on the pull request.
    default: "false"
  python-version:
    description: The Python for feedbench, and for the parser unless --python names another. If empty, the job's own `python3`.
    default: "3.12"
runs:
  using: composite
  steps:
    - id: python
      if: inputs.python-version != ''
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    # Paths go through the environment, the only place where they are translated for a container.
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CONTAINER: ${{ job.container.id }}
        PEERS: ${{ inputs.setup }}
        ARGUMENTS: ${{ inputs.run }}
        MATRIX: ${{ toJSON(matrix) }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/start.sh" install
    - id: peers
      if: inputs.setup != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.peers }}
        key: ${{ steps.install.outputs.peers-key }}
    - if: inputs.setup != ''
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CONTAINER: ${{ job.container.id }}
        PEERS: ${{ inputs.setup }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/start.sh" setup
    # Saved before any measured code has run.
    - if: inputs.setup != '' && steps.peers.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.peers }}
        key: ${{ steps.install.outputs.peers-key }}
    - uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.builds }}
        key: ${{ steps.install.outputs.builds-key }}
        restore-keys: ${{ steps.install.outputs.builds-key }}-
    - id: measure
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CONTAINER: ${{ job.container.id }}
        ARGUMENTS: ${{ inputs.run }}
        BUILDS: ${{ steps.install.outputs.builds }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/start.sh" measure
    # Also after a tripped gate. A cache cannot be changed, so each has a new key.
    - if: ${{ !cancelled() && steps.measure.outputs.built == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.builds }}
        key: ${{ steps.install.outputs.builds-key }}-${{ github.run_id }}-${{ github.run_attempt }}-${{ steps.install.outputs.name }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && steps.measure.outputs.table != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: feedbench-table-${{ steps.install.outputs.name }}
        path: ${{ steps.measure.outputs.table }}
        overwrite: true
