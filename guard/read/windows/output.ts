/** What a row of a table gives. Most only note effects, and put out nothing. */
// biome-ignore lint/suspicious/noConfusingVoidType: it lets a row be a function that returns nothing.
export type Output<T> = T | undefined | void;
