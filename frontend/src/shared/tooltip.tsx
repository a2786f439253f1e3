import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

const shown = signal<{ x: number; y: number; content: ComponentChildren } | null>(null);

/** Shows the page's one tooltip beside the pointer. `<Overlays>` draws it. */
export function showTooltip(pointer: { clientX: number; clientY: number }, content: ComponentChildren): void {
  shown.value = content ? { x: pointer.clientX, y: pointer.clientY, content } : null;
}

export function hideTooltip(): void {
  shown.value = null;
}

export function Tooltip() {
  if (!shown.value) return null;
  const { x, y, content } = shown.value;
  // It opens towards the middle of the window, where there is room.
  const style = {
    ...(x < innerWidth / 2 ? { left: `${x + 14}px` } : { right: `${innerWidth - x + 14}px` }),
    ...(y < innerHeight / 2 ? { top: `${y + 14}px` } : { bottom: `${innerHeight - y + 14}px` }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      {content}
    </div>
  );
}
