- path: claude-code/CLAUDE.md
  text: |
    # Web shop

    Django and PostgreSQL. We sell tea and teaware to the Netherlands, Belgium and Germany.

    - Money is `Decimal`, never `float`. Round once, at the end.
    - Hand test runs to the `test-runner` agent.
    - The warehouse is a read-only copy of production, one night behind.
    - Never change a migration that has been released.
- path: claude-code/CLAUDE.md
  days_ago: 8
  text: |
    # Web shop

    Django and PostgreSQL. We sell tea and teaware to the Netherlands, Belgium and Germany.

    - Money is `Decimal`, never `float`. Round once, at the end.
    - Hand test runs to the `test-runner` agent.
    - The warehouse is a read-only copy of production, one night behind.
    - Never change a migration that has been released.
    - After a migration, run `make fixtures` before `make seed`.
- path: claude-code/agents/test-runner.md
  text: |
    ---
    name: test-runner
    description: Runs a part of the test suite and reports failures. Use it after every change.
    tools: Bash, Read, Grep
    model: haiku
    ---
    You run the shop's tests.

    Run pytest on the part that you are given.

    Report each failure with its file, line and message. Do not edit any file.
- path: claude-code/agents/test-runner.md
  days_ago: 14
  text: |
    ---
    name: test-runner
    description: Runs a part of the test suite and reports failures. Use it after every change.
    tools: Bash, Read, Grep
    model: haiku
    ---
    You run the shop's tests.

    Run `make test PART=<part>`. It starts the database and uses the project's own environment.
    Never call pytest directly: it is not on the PATH.

    Report each failure with its file, line and message. Do not edit any file.
- path: claude-code/agents/code-reviewer.md
  text: |
    ---
    name: code-reviewer
    description: Reads a change for faults in money, stock and concurrency before it is merged.
    tools: Read, Grep, Bash
    model: sonnet
    ---
    Read the change and the code that calls it. Report what could charge a wrong amount, oversell or lose an order,
    worst first. Say nothing about style.
- path: claude-code/skills/safe-migration/SKILL.md
  text: |
    ---
    name: safe-migration
    description: Write a database migration that runs while the shop is open. Use it for any schema change.
    ---
    1. Build indexes concurrently, in a migration with `atomic = False`.
    2. Add a column as nullable, fill it in batches, and only then require it.
    3. Read the SQL with `sqlmigrate` before you finish.
- path: claude-code/skills/release-notes/SKILL.md
  text: |
    ---
    name: release-notes
    description: Turn the commits since the last tag into notes for the support team.
    ---
    Say what a customer will notice, in their words. Leave out whatever they cannot see.
- path: claude-code/skills/translate-copy/SKILL.md
  text: |
    ---
    name: translate-copy
    description: Translate shop copy into Dutch and German.
    ---
    Use *je* in Dutch and *Sie* in German. Names of teas stay as they are.
- path: claude-code/.claude.json
  text: |
    {
      "mcpServers": {
        "warehouse": {
          "type": "stdio",
          "command": "/srv/webshop/tools/warehouse-mcp",
          "args": ["--read-only", "--size", "x-small", "--suspend-after", "0"],
          "env": {"WAREHOUSE_PASSWORD": "{secret}"}
        },
        "tracker": {
          "type": "http",
          "url": "https://tracker.example.com/mcp?plan=free",
          "headers": {"Authorization": "Bearer {secret}"}
        }
      }
    }
- path: crabtalk/config.toml
  text: |
    [provider.anthropic]
    kind = "anthropic"
    api_key = "{secret}"
    models = ["claude-sonnet-4-6", "claude-haiku-4-5"]

    [tasks]
    max_concurrent = 2
- path: crabtalk/local/settings.toml
  text: |
    [mcps.warehouse]
    name = "warehouse"
    command = "/srv/webshop/tools/warehouse-mcp"
    args = ["--read-only"]

    [mcps.tracker]
    name = "tracker"
    url = "https://tracker.example.com/mcp"

    [agents.on-call]
    id = "01JB8Q4T7N2M5XW9C3RZK6HDVA"
    description = "Looks into alerts"
    model = "claude-sonnet-4-6"
    # Low on purpose: past this, wake a person.
    max_iterations = 4
    skills = ["incident-notes"]

    [agents.on-call.hooks.bash]
    deny = ["rm -rf", "git push"]

    [agents.support]
    id = "01JB8Q5E1F8GS4YP0T7BNW2KXM"
    description = "Drafts answers to customers"
    model = "claude-haiku-4-5"
    skills = ["refund-policy"]
    mcps = ["warehouse"]
- path: crabtalk/agents/01JB8Q4T7N2M5XW9C3RZK6HDVA/prompt.md
  text: |
    You are on call for the web shop. First find out whether customers can still pay, then why the alert fired.
    Change nothing in production without being asked.
- path: crabtalk/agents/01JB8Q5E1F8GS4YP0T7BNW2KXM/prompt.md
  text: |
    You draft answers for the shop's support desk. Look the order up first. Be brief, and promise only what the policy allows.
- path: crabtalk/local/skills/refund-policy/SKILL.md
  text: |
    ---
    name: refund-policy
    description: What the shop refunds or replaces, and when.
    ---
    - Broken on arrival: replace or refund, with no return.
    - Unopened tea: refund within 30 days.
    - Above 100 euros, a person approves it.
- path: crabtalk/local/skills/incident-notes/SKILL.md
  text: |
    ---
    name: incident-notes
    description: Write up an incident in five lines.
    ---
    Give the impact, the cause, the fix and what is still to do. Blame nobody.
