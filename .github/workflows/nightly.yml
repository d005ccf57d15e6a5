name: Nightly
on:
  # GitHub turns a public repository's schedule off after 60 days without activity.
  schedule:
    - cron: "23 2 * * *"  # off the hour, when scheduled runs are most often delayed
  workflow_dispatch:
    inputs:
      anchor:
        description: Move the anchor to this ref, accepting the regressions up to it
permissions: {}
concurrency: nightly
jobs:
  measure:
    # Another branch's commits do not belong in this history.
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: write  # for the history's branch
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: ./
        env:
          FEEDBENCH_ANCHOR: ${{ inputs.anchor }}
        with:
          run: nightly --branch feedbench-history -w all --fail-on-superlinear --out results/night
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: night-${{ matrix.os }}
          path: results/night
          overwrite: true
  site:
    needs: measure
    # A night that regressed has failed, and is the one most worth showing.
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      artifact: site-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with:
          run: history --branch feedbench-history --out results/site
      - uses: actions/upload-pages-artifact@v5
        with:
          name: site-${{ github.run_attempt }}  # a rerun must not meet the first attempt's
          path: results/site
  publish:
    needs: site
    if: ${{ !cancelled() && needs.site.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ needs.site.outputs.artifact }}
