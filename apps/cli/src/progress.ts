export interface Progress {
  update(count: number, total?: number): void;
  /** Takes the line away again. */
  done(): void;
}

/** Shows `label: 1,200 of 5,000` on standard error: in place on a terminal, and now and then in a log. */
export function startProgress(label: string, output: NodeJS.WriteStream = process.stderr): Progress {
  const clearLine = '\r\u001B[K';
  const interval = output.isTTY ? 200 : 10_000;
  let shownAt = performance.now();
  return {
    update(count, total) {
      if (performance.now() - shownAt < interval) return;
      shownAt = performance.now();
      const line = `${label}: ${count.toLocaleString('en')}${total ? ` of ${total.toLocaleString('en')}` : ''}`;
      output.write(output.isTTY ? clearLine + line : `${line}\n`);
    },
    done() {
      if (output.isTTY) output.write(clearLine);
    },
  };
}
