// Clients start every server at launch, and may never call it. So the Mage answers their first questions from the list
// that the build made of its declarations, and loads its tools at the first call.
import fs from 'node:fs';
import { packagePath, readSettings } from '../shared/host/settings.ts';
import type { Service } from '../shared/mcp/call.ts';
import { type Offer, serveOffer } from '../shared/mcp/connection.ts';
import type { SuiteServer } from '../shared/mcp/server.ts';
import type { MageContext } from './context.ts';
import type { MageOptions } from './service.ts';

function builtOffer(): Offer {
  const { tools, ...offer } = JSON.parse(fs.readFileSync(packagePath('dist', 'mage', 'offer.json'), 'utf8'));
  return { ...offer, tools: () => tools };
}

export async function startMage(options: MageOptions): Promise<Pick<SuiteServer, 'connect' | 'list'>> {
  const load = async (): Promise<Service<MageContext>> => (await import('./service.ts')).mageService(options);
  // The build listed the default tools. Any other choice has to be loaded to be listed.
  const hasDefaultTools = !readSettings(options.env).vtaMode && !options.toolsets;
  const offer = hasDefaultTools ? builtOffer() : (await import('../shared/mcp/server.ts')).offerOf(await load());
  return { connect: (transport) => serveOffer(offer, load, transport), list: offer.tools };
}
