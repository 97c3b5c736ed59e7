// `sovereign --help`. It is written by hand, so that it fits on one screen with the everyday commands first.
export const HELP = `Usage: sovereign [command]

With no command, it says what your agent last did in this project.

Every day:
  sessions, calls, show    see what your agents did
  diff, undo, redo         see what they changed, and take it back
  approve, deny            answer a call that waits for you
  policy                   choose what is allowed, asked about or denied
Setting up:
  setup, uninstall         guard your agents, or remove the guard
  system                   put your key and rules out of your scripts' reach
  doctor, status           check that it all works
  demo, replay             try it on a short story, or on your past sessions
Proof:
  report, attest, blame    give someone a session or a commit to check
  verify                   check a file, your commits or your ledger
  key, ledger, witness     look after your key and its record
More:
  run, proxy               confine an agent, or guard one MCP server
  forget, events           erase details, or stream them to a log system
  bake, envoy, city        give the Mage your notes or a model; sign walks
Add --help to any command for its flags. --version prints the version.
`;
