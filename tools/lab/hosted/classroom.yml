# SPDX-License-Identifier: GPL-2.0
# Grades each push with the lab's public tests, and reports the points to GitHub Classroom.
name: Autograding Tests
on: [push, repository_dispatch, workflow_dispatch]
permissions:
  actions: read
  checks: write
  contents: read
jobs:
  # The reporter finds its check by this name.
  run-autograding-tests:
    if: github.actor != 'github-classroom[bot]'
    runs-on: ubuntu-latest
    container: debian:@RELEASE@
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - id: lab
        run: tools/lab/hosted/classroom @LAB@
      - uses: classroom-resources/autograding-grading-reporter@v1
        env:
          LAB_RESULTS: ${{ steps.lab.outputs.result }}
        with:
          runners: lab
