name: Comment
# This may write, so it checks out and runs only the default branch, never the pull request.
on:
  workflow_run:
    workflows: [Benchmark]
    types: [completed]
permissions:
  actions: read
  contents: read
  pull-requests: write
concurrency: comment-${{ github.event.workflow_run.head_sha }}
jobs:
  comment:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./comment
