// zod tests whether it may compile code when a schema is made. The page's Content Security Policy would report that as
// a violation, so this turns it off, and must be imported before any format.
import * as z from 'zod';

z.config({ jitless: true });
