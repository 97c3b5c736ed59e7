import { claudeCodeTranscript } from './claude-code.ts';
import { codexTranscript } from './codex.ts';
import type { TranscriptFormat } from './transcript.ts';

export const TRANSCRIPT_FORMATS: TranscriptFormat[] = [claudeCodeTranscript, codexTranscript];
