name: Benchmark
# This runs a stranger's code, so it gets no secret and no token that can write. Its table goes to
# the job summary, and comment.yml takes it from there to the pull request.
on: pull_request
permissions:
  contents: read
concurrency:
  group: benchmark-${{ github.ref }}
  cancel-in-progress: true
jobs:
  compare:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2  # HEAD is the trial merge, and its first parent the base
          persist-credentials: false
      - uses: ./
        with:
          run: compare base=HEAD~1 merged=HEAD --out results/pull-request
          comment: true
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: result-${{ matrix.os }}
          path: results/pull-request
          overwrite: true
