name: feedbench comment
description: Keeps one comment on a pull request up to date with the tables of its benchmark run. For the workflow_run event.
runs:
  using: composite
  steps:
    # Never into the workspace: a stranger may have made these files.
    - uses: actions/download-artifact@v7
      with:
        pattern: feedbench-table-*
        path: ${{ runner.temp }}/feedbench-tables
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ github.token }}
    - shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 "$GITHUB_ACTION_PATH/../scripts/action/comment.py" "$RUNNER_TEMP/feedbench-tables"
