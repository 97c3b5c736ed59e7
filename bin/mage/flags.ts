import type { ServeFlags } from '../../shared/mcp/serve-command.ts';

export type MageFlags = ServeFlags & { outDir?: string };

export const OUT_DIR_FLAG = ['--out-dir <DIR>', 'let sigil_render write new files into this folder'] as const;
