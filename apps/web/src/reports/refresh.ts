/** A report reads every claim or operation of its period, so it refreshes less often than a list. */
export const REPORT_REFRESH_INTERVAL = 60_000;
