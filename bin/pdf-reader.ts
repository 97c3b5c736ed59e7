// What a bake starts for each PDF. It is bundled alone, so that no other program holds the PDF library.
import { runPdfReader } from '../bake/pdf/process.ts';

await runPdfReader(new URL(import.meta.url));
