# Fails a pull request that changes files under someone else's claim.
# Copy this to .github/workflows/refcoord.yml and set REFCOORD_SOURCE.
name: refcoord

on:
  pull_request:
  push:
    branches: [main] # your default branch

permissions:
  contents: read

env:
  # Anything that `pip install` accepts, such as git+<URL of your copy of refcoord>@<commit>.
  REFCOORD_SOURCE: ""

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Before the checkout, so that the branch under test has no say in what is installed.
      - name: Install refcoord
        run: pip install "${REFCOORD_SOURCE:?Set it in this workflow file}"
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha || github.sha }}
      - name: Check claims
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
          BRANCH: ${{ github.head_ref || github.ref_name }}
          FROM_FORK: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          # A fork can name its branch after a claim holder's.
          if [ "$FROM_FORK" = true ]; then BRANCH=""; fi
          refcoord check --base "$BASE" --head HEAD ${BRANCH:+--branch "$BRANCH"} --format github
