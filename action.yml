name: Inoculate
description: Checks the files that AI agents load against inoculate.lock, and audits them for self-propagating text
branding:
  icon: shield
  color: green

inputs:
  path:
    description: The folder where the agents work
    default: .
  verify:
    description: Whether to compare the files with inoculate.lock
    default: "true"
  fail-on:
    description: The least severity that fails the audit (low, medium or high)
    default: high
  trust-config:
    description: Whether [[accept]] in inoculate.toml waives findings; whoever can change that file can then waive any
    default: "false"
  upload:
    description: "Whether to send the SARIF to code scanning, which needs `security-events: write`"
    default: "false"

outputs:
  sarif:
    description: The path of the SARIF file
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" key'
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/inoculate
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" install'
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/inoculate
        key: ${{ steps.source.outputs.key }}
    - id: check
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        VERIFY: ${{ inputs.verify }}
        FAIL_ON: ${{ inputs.fail-on }}
        TRUST_CONFIG: ${{ inputs.trust-config }}
      run: '"$GITHUB_ACTION_PATH/action/run" check'
    - if: ${{ !cancelled() && inputs.upload == 'true' && steps.check.outputs.sarif }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: inoculate:${{ inputs.path }}
