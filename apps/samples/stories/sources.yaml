# The sample stores, by kind. Each is written by the sample.py in its format's folder.
claude-code: {name: Sample coding, owner: dev, scripts: [claude_code_earlier, claude_code_lately]}
crabtalk: {name: Sample help desk, owner: lead, scripts: [crabtalk]}
vtcode: {name: Sample storefront, owner: dev, scripts: [vtcode]}
arc-llama: {name: Sample chats, owner: dev, scripts: [arc_llama]}
tinycortex: {name: Sample assistant, owner: lead, scripts: [tinycortex]}
tinyagents: {name: Sample order flows, owner: lead, graphs: tinyagents}
