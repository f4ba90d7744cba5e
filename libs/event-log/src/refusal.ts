/** The log will not do what was asked. The message is for the user, and names the cause and the fix. */
export class LogRefusal extends Error {}
