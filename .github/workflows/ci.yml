name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: golang:1.26-bookworm # Debian, for its Chromium and nginx
    timeout-minutes: 30
    env:
      GOFLAGS: -buildvcs=false # the checkout belongs to another user than the container's
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
