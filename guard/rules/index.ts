import { CALL_RULES } from './calls.ts';
import { CLOUD_PROGRAMS, CLOUDS } from './clouds.ts';
import { CONTAINERS } from './containers.ts';
import { DATABASES } from './databases.ts';
import { FILES } from './files.ts';
import { GIT } from './git.ts';
import { GUARD } from './guard.ts';
import { PACKAGES } from './packages.ts';
import type { Rule } from './rule.ts';
import { type Rules, setOf } from './rule.ts';
import { SECRETS } from './secrets.ts';
import { SYSTEM } from './system.ts';

/** By the title that the manual gives each. */
export const FAMILIES: Record<string, Rules> = {
  'The keystore, and what cannot be read': GUARD,
  'Files and disks': FILES,
  'Git and code hosts': GIT,
  'Databases and migrations': DATABASES,
  'Containers and clusters': CONTAINERS,
  'Clouds and hosting': CLOUDS,
  Packages: PACKAGES,
  'The system': SYSTEM,
  'Secrets and the network': SECRETS,
};

export const COMMAND_RULES = {
  ...GUARD,
  ...FILES,
  ...GIT,
  ...DATABASES,
  ...CONTAINERS,
  ...CLOUDS,
  ...PACKAGES,
  ...SYSTEM,
  ...SECRETS,
};

export type RuleId = keyof typeof COMMAND_RULES | keyof typeof CALL_RULES;

export const RULES: Record<RuleId, Rule> = { ...COMMAND_RULES, ...CALL_RULES };

/** Rules that have two ids: the one that a command's finding gives, and the one that a tool's gives. */
const TWINS: [command: RuleId, tool: RuleId][] = [
  ['keystore.access', 'path.keystore'],
  ['keystore.access', 'path.above-keystore'],
  ['disk.overwrite', 'path.disk'],
  ['files.startup', 'path.startup'],
  ['files.system', 'path.system'],
  ['secrets.read', 'path.credential'],
  ['network.metadata', 'url.metadata'],
];

/** The ids of a rule, beginning with the one that its finding gives. */
export function namesOf(rule: RuleId, source: 'command' | 'tool'): [RuleId, ...RuleId[]] {
  const twins = TWINS.find(([command, tool]) => command === rule || (tool === rule && rule === 'path.above-keystore'));
  if (!twins) return [rule];
  return source === 'command' ? twins : [twins[1], twins[0]];
}

const IN_A_CLOUD = setOf(CLOUD_PROGRAMS);
const IN_A_CLUSTER = setOf('kubectl oc helm eksctl kops kind k3d minikube argocd argo flux velero nomad skaffold');

/** The rule for a destroying verb that no pattern names. */
export function destroyingRule(program: string): RuleId {
  if (IN_A_CLOUD.has(program)) return 'cloud.delete';
  if (IN_A_CLUSTER.has(program)) return 'cluster.delete';
  return program === 'gh' || program === 'glab' ? 'forge.delete' : 'unknown.destructive';
}
