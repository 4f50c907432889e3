/** Writes a share in whole percent, without its sign. */
export const percent = (share: number) => `${Math.round(Math.abs(share) * 100)}%`;
