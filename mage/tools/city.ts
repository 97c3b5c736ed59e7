// The tools that introduce the Mage. They list tools from the enabled toolsets, so they never name one that is off.
import * as z from 'zod';
import {
  browserActionSchema,
  draftInvitation,
  invitationSchema,
  prepareBrowserAction,
} from '../../shared/formats/city/drafts.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { JsonObject } from '../../shared/json.ts';
import { READ_ONLY, type Toolset, tool } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';

const INTENTS = ['arrive', 'learn', 'carry', 'cast', 'collaborate'] as const;

/** For each intent, the useful tools in order of use, and a note on what the Mage cannot do itself. */
const ROUTES: Record<(typeof INTENTS)[number], { tools: string[]; beyond?: string }> = {
  arrive: { tools: ['experience_overview', 'guide_search', 'city_invitation_draft'] },
  learn: { tools: ['guide_search', 'guide_page', 'guide_neighbours', 'lattice_move'] },
  carry: {
    tools: ['key_evolve', 'key_derive', 'sigil_render', 'key_verify'],
    beyond: 'To have a key signed and sealed, see the tools of the Swordsman, which is a separate server.',
  },
  cast: { tools: ['browser_action_prepare'], beyond: 'Nothing here can authorise or dispatch it.' },
  collaborate: {
    tools: ['card_verify', 'compare_plain', 'record_verify', 'city_invitation_draft'],
    beyond: "To compare keys in private, see the tools of the Swordsman. They need the owner's consent.",
  },
};

const OUTSIDE = [
  { name: 'signing', needs: 'The Swordsman, a separate server with its own list of tools.' },
  { name: 'city-access', needs: "The City's own service. Only drafts are made here." },
  { name: 'browser-dispatch', needs: 'A browser extension that the subject controls.' },
  { name: 'agreements', needs: 'A service that makes and holds agreements.' },
];

type BakeState = { ready: boolean } & JsonObject;

function bakeState({ guide }: MageContext): BakeState {
  try {
    const { pages, sites, url } = guide();
    return { ready: true, pages: pages.length, sites: sites.length, chart: url };
  } catch (thrown) {
    return { ready: false, ...asCodedError(thrown).toJSON() };
  }
}

/** Without a bake, the tools that read one would only fail. */
function usableTools({ tools }: Toolset<MageContext>, bake: BakeState): string[] {
  return tools.map(({ name }) => name).filter((name) => bake.ready || !/^guide_|^key_evolve$/.test(name));
}

const experienceOverview = tool({
  name: 'experience_overview',
  description: 'What this installation can do, with the tools for each, and what needs an outside service.',
  input: z.object({}),
  annotations: READ_ONLY,
  run(_, context: MageContext) {
    const bake = bakeState(context);
    const own = context.toolsets.map((toolset) => {
      const { name, purpose } = toolset;
      return { name, available: true, purpose, tools: usableTools(toolset, bake) };
    });
    const outside = OUTSIDE.map((capability) => ({ ...capability, available: false, tools: [] }));
    return {
      kind: 'agentprivacy.experience-overview/1',
      capabilities: [...own, ...outside],
      bake,
      vtaMode: context.settings.vtaMode,
    };
  },
});

const experienceRoute = tool({
  name: 'experience_route',
  description: 'The tools to use, in order, for one aim. It signs, sends and authorises nothing.',
  input: z.object({ intent: z.enum(INTENTS) }),
  annotations: READ_ONLY,
  run({ intent }, context: MageContext) {
    const bake = bakeState(context);
    const usable = context.toolsets.flatMap((toolset) => usableTools(toolset, bake));
    const tools = ROUTES[intent].tools.filter((name) => usable.includes(name));
    const start = tools[0] ? `Start with ${tools[0]}.` : 'This Mage has no tool for that turned on. Ask its owner.';
    return {
      kind: 'agentprivacy.experience-route/1',
      intent,
      tools,
      next: `${start} ${ROUTES[intent].beyond ?? ''}`.trim(),
    };
  },
});

const cityInvitationDraft = tool({
  name: 'city_invitation_draft',
  description: 'Draft a mark, invitation, offer or request for the City. It stays private: nothing is sent or signed.',
  input: invitationSchema,
  annotations: READ_ONLY,
  run: draftInvitation,
});

const browserActionPrepare = tool({
  name: 'browser_action_prepare',
  description: 'Check and hash a proposed browser action. It is not authorised or dispatched.',
  input: browserActionSchema,
  annotations: READ_ONLY,
  run: (input, { now }: MageContext) => prepareBrowserAction(input, now()),
});

export const cityToolset = {
  name: 'city',
  purpose: 'Find your way in, and draft for services outside this product.',
  tools: [experienceOverview, experienceRoute, cityInvitationDraft, browserActionPrepare],
} satisfies Toolset<MageContext>;
