// What the modules share.

/** A function, or a span's name. */
interface Label {
  name: string;
  /** A span's category; or own, library, script or marker. */
  kind: string;
  module: string;
  /** Filled in when it is first drawn. */
  caption?: string;
  fills?: string[];
}

interface Interval {
  from: number;
  to: number;
}

/** What a link asks of a tab. */
interface Wish {
  search?: string;
  metric?: string;
  file?: string;
  line?: number;
  table?: string;
}

interface View {
  element: HTMLElement;
  /** Called each time that the tab comes to the front. */
  show?(wish: Wish): void;
}

interface Tab {
  id: string;
  title: string;
  make(): View;
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
