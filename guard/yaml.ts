// The library is CommonJS, and a bundle keeps its names only for a static import. So it is this file that loads late.
export { parseAllDocuments, visit } from 'yaml';
