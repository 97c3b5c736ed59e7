name: Verify attested commits
description: Checks that each commit of a pull request has a good attestation, and sums them up for the reviewer.

inputs:
  trust-file:
    description: The path of the trust file. It is read from the base branch, never from the pull request.
    default: .github/sovereign-trust.json
  passed:
    description: Checks that must have passed on the last commit, one on each line, such as "npm test".
    default: ""
  confined:
    description: Set this to true to insist that every session ran inside the sandbox.
    default: "false"

runs:
  using: composite
  steps:
    # This uses the runner's own Node. actions/setup-node would run yarn in the checkout, and so the pull request's code.
    - name: Build the verifier
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --ignore-scripts --no-audit --no-fund && npm run build

    # Values reach the scripts as variables, so that none is read as a command.
    - name: Fetch the commits and their notes
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        BRANCH: ${{ github.event.pull_request.base.ref }}
        FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository && github.event.pull_request.head.repo.clone_url || '' }}
      run: |
        if [ -z "$BASE" ] || [ -z "$HEAD" ]; then
          echo '::error::This action runs only for a pull request.'
          exit 1
        fi
        deepen=()
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=(--unshallow); fi
        git fetch --quiet --no-tags "${deepen[@]}" origin "$BASE" "$HEAD" "+refs/heads/$BRANCH:refs/sovereign/base"
        # The author of a pull request from a fork has pushed their notes to that fork.
        git fetch --quiet --no-tags -- "${FORK:-origin}" +refs/notes/sovereign:refs/notes/sovereign ||
          echo '::warning::No notes could be fetched.'

    - name: Verify the commits
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        TRUST_FILE: ${{ inputs.trust-file }}
        PASSED: ${{ inputs.passed }}
        CONFINED: ${{ inputs.confined }}
      run: |
        trust=$RUNNER_TEMP/sovereign-trust.json
        # The event's base commit may be older than the branch, and still list a signer who has been removed.
        if ! git cat-file blob "refs/sovereign/base:$TRUST_FILE" >"$trust"; then
          echo 'The base branch has no trust file. Merge one first: a pull request cannot bring its own.' | tee -a "$GITHUB_STEP_SUMMARY"
          exit 1
        fi
        flags=(--commits "$BASE..$HEAD" --trust "$trust" --markdown)
        while IFS= read -r check; do
          if [ -n "$check" ]; then flags+=(--passed "$check"); fi
        done <<<"$PASSED"
        case $CONFINED in
          true) flags+=(--confined) ;;
          false) ;;
          *) echo '::error::"confined" must be true or false.' && exit 1 ;;
        esac
        # The summary holds file names, which the log would read as commands to the runner.
        if ! node "$GITHUB_ACTION_PATH/dist/sovereign/main.js" verify "${flags[@]}" >>"$GITHUB_STEP_SUMMARY"; then
          echo "::error::The commits do not verify. The job's summary says why."
          exit 1
        fi
