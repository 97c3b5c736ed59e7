import fs from 'node:fs';
import { createLog } from '../shared/host/log.ts';
import { packagePath, readSettings } from '../shared/host/settings.ts';
import { serveOffer } from '../shared/mcp/connection.ts';

// JevGuard's users have the key in their client's config. Its value is never read here.
if ('TYPESAFE_API_KEY' in process.env) {
  delete process.env.TYPESAFE_API_KEY;
  const next = 'Unset it, and run "sovereign envoy login".';
  createLog('mage', 'warn')('warn', `TYPESAFE_API_KEY was dropped, because the Mage holds no key. ${next}`);
}

/** Whether a client started us with all the tools on. A bad setting is left to the full command to explain. */
function isUsualStart(): boolean {
  try {
    return process.argv.length === 2 && !process.stdin.isTTY && !readSettings().vtaMode;
  } catch {
    return false;
  }
}

if (isUsualStart()) {
  // Clients start every server at launch, and may never call it. So the lists come from the build, which made them from
  // the declarations, and the tools load at the first call.
  const { tools, ...offer } = JSON.parse(fs.readFileSync(packagePath('dist', 'mage', 'offer.json'), 'utf8'));
  process.stderr.on('error', () => {}); // A client that has closed our log is no reason to stop.
  await serveOffer({ ...offer, tools: () => tools }, async () => (await import('../mage/service.ts')).mageService());
} else {
  await import('./mage/commands.ts');
}
