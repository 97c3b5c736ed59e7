// As each schema is made, zod tries whether it may compile code. The page's policy forbids that and reports the try, so
// this is imported before any format is.
import * as z from 'zod';

z.config({ jitless: true });
