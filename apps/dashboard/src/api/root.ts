/** The script lies in assets/, whatever prefix a proxy has put before that. */
export const ROOT = new URL(/* @vite-ignore */ "..", import.meta.url).pathname;
