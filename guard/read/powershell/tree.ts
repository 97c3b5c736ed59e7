// The syntax tree of a PowerShell script. Forms that are judged alike share one kind of node.

export type Node =
  /** `bare` is an argument without quotes. */
  | { kind: 'text'; value: string; bare?: true }
  /** A string with expansions, or an argument made of several pieces. */
  | { kind: 'template'; parts: Node[] }
  /** Names are in lower case, here and below. */
  | { kind: 'variable'; name: string }
  | { kind: 'type'; name: string }
  | { kind: 'cast'; type: string; operand: Node }
  /** `a, b` and `@( )`. */
  | { kind: 'list'; items: Node[] }
  /** Statements that all run, as in `( )` and `$( )`. */
  | { kind: 'group'; body: Node[] }
  /** Statements that may not run. */
  | { kind: 'branch'; body: Node[] }
  | { kind: 'table'; entries: [key: Node, value: Node][] }
  | { kind: 'unary'; operator: string; operand: Node }
  | { kind: 'binary'; operator: string; left: Node; right: Node }
  | { kind: 'index'; target: Node; index: Node }
  | { kind: 'assignment'; target: Node; operator: string; value: Node }
  /** `foreach` and `switch`. */
  | { kind: 'each'; variable: string; items: Node; body: Node[] }
  | { kind: 'function'; name: string; block: Block }
  | { kind: 'pipeline'; stages: Stage[]; at: number }
  | Block
  | Member
  | Command;

export interface Block {
  kind: 'block';
  parameters: Parameter[];
  body: Node[];
  /** As written, with its braces. */
  source: string;
}

export interface Parameter {
  name: string;
  isSwitch: boolean;
  initial: Node | undefined;
}

/** A property, or with `args` a method's call. */
export interface Member {
  kind: 'member';
  target: Node;
  name: Node;
  args: Node[] | undefined;
}

export interface Command {
  kind: 'command';
  name: Node;
  args: Argument[];
}

export type Argument =
  | Node
  /** `-Name`, or `-Name:value`. The name is as written, without its dash. */
  | { kind: 'parameter'; name: string; value: Node | undefined }
  | { kind: 'splat'; name: string };

export interface Stage {
  node: Node;
  redirections: Redirection[];
}

export interface Redirection {
  target: Node;
  append: boolean;
  /** False if the redirected stream is errors, warnings or anything else but standard output. */
  isOutput: boolean;
}
