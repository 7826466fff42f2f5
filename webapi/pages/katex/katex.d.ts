// For tsc alone: what the pages use of KaTeX, which make puts in this place.
declare const katex: {
  render(
    tex: string,
    element: Element,
    options: { displayMode: boolean; strict: boolean; maxSize: number },
  ): void;
};
export default katex;
