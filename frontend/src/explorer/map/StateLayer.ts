// Draws the states. Their colours are a texture, so a new colouring sends four bytes for each and no shapes.
import type { CustomLayerInterface, LngLat, Map as MapLibre } from "maplibre-gl";
import type { Paint } from "../paint";
import type { Shapes } from "../shapes";
import { bind, Mesh, Program, TEXTURE_WIDTH } from "./gl";

type GL = WebGL2RenderingContext;

const PLACED = `uniform vec4 camera;
layout(location = 0) in vec2 position;
vec4 placed() { return vec4((position - camera.xy) * camera.zw, 0, 1); }
`;

export abstract class StateLayer implements CustomLayerInterface {
  readonly id = "states";
  readonly type = "custom";
  protected map!: MapLibre;
  protected paint?: Paint;
  protected opacity = 1;
  protected owned: { dispose(): void }[] = [];
  private colours!: WebGLTexture;
  private sent?: Paint;

  constructor(protected readonly shapes: Shapes) {}

  /** The state at a place, or -1. */
  abstract stateAt(place: LngLat): number;
  protected abstract draw(gl: GL, isRepainted: boolean): void;

  show(paint: Paint | undefined, opacity: number): void {
    [this.paint, this.opacity] = [paint, opacity];
    this.map.triggerRepaint();
  }

  onAdd(map: MapLibre, gl: GL): void {
    this.map = map;
    this.colours = gl.createTexture();
    this.owned.push({ dispose: () => gl.deleteTexture(this.colours) });
  }

  onRemove(): void {
    for (const each of this.owned) each.dispose();
  }

  render(gl: GL): void {
    const { paint } = this;
    if (!paint) return;
    const isRepainted = this.sent !== paint;
    if (isRepainted) {
      const rows = Math.ceil(this.shapes.size / TEXTURE_WIDTH);
      const padded = new Uint8Array(4 * TEXTURE_WIDTH * rows);
      padded.set(paint.pixels);
      bind(gl, 0, this.colours, [TEXTURE_WIDTH, rows], padded);
    }
    bind(gl, 0, this.colours);
    this.draw(gl, isRepainted);
    this.sent = paint;
    if (isRepainted) this.map.getContainer().dataset.painted = paint.layer.title;
  }

  /** The width of the world, in CSS pixels. */
  protected get world(): number {
    return 512 * 2 ** this.map.getZoom();
  }

  /** The map never tilts or turns, so its centre and two scales say it all. */
  protected get camera(): number[] {
    const { lng, lat } = this.map.getCenter();
    const [{ width, height }, scale] = [this.map.getCanvas(), 2 * this.world * this.map.getPixelRatio()];
    return [...this.shapes.offset(lng, lat), scale / width, -scale / height];
  }

  protected own<T extends { dispose(): void }>(made: T): T {
    this.owned.push(made);
    return made;
  }

  /** The states that have a place. */
  protected placed(): Uint32Array {
    const { size, centres } = this.shapes;
    const states = new Uint32Array(size).map((_, state) => state);
    return centres.includes(Number.NaN)
      ? states.filter((state) => !Number.isNaN(centres[2 * state]! + centres[2 * state + 1]!))
      : states;
  }
}

const NUMBERED = `${PLACED}
layout(location = 1) in float owner;
uniform float dotSize;
flat out vec4 number;
void main() {
  int state = 1 + (dotSize > 0.0 ? gl_VertexID : int(owner));
  number = vec4(state & 255, (state >> 8) & 255, state >> 16, 255) / 255.0;
  gl_PointSize = dotSize;
  gl_Position = placed();
}`;
const NUMBER = "flat in vec4 number; out vec4 colour; void main() { colour = number; }";
const WHOLE_SCREEN =
  "layout(location = 0) in vec2 position; void main() { gl_Position = vec4(position, 0, 1); }";
const LOOKED_UP = `uniform highp sampler2D states;
uniform float opacity, seams;
out vec4 colour;
int stateAt(ivec2 pixel) {
  ivec3 bytes = ivec3(texelFetch(states, pixel, 0).rgb * 255.0 + 0.5);
  return (bytes.r | (bytes.g << 8) | (bytes.b << 16)) - 1;
}
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  int state = stateAt(pixel);
  if (state < 0) discard;
  vec4 own = colourOf(state);
  colour = own.a > 0.0 ? vec4(own.rgb, 1) * opacity : vec4(0.66, 0.69, 0.73, 1) * 0.35 * opacity;
  if (seams > 0.0 && (stateAt(pixel + ivec2(1, 0)) != state || stateAt(pixel + ivec2(0, 1)) != state)) {
    colour = mix(colour, vec4(opacity), seams);
  }
}`;
/** Areas narrower than so many pixels are drawn as dots, since a triangle could miss every pixel. */
const NARROWEST = 2;

/**
 * Areas are drawn once for each position of the camera, into a picture of which state each pixel shows.
 * Colouring that picture takes as long for a million of them as for ten.
 */
export class AreaLayer extends StateLayer {
  private numbering!: Program;
  private colouring!: Program;
  private areas?: Mesh;
  private dots?: Mesh;
  private screen!: Mesh;
  private picture!: WebGLTexture;
  private frame!: WebGLFramebuffer;
  private pictured = { size: "", camera: "" };

  constructor(
    shapes: Shapes,
    private readonly hasSeams: boolean,
  ) {
    super(shapes);
  }

  override onAdd(map: MapLibre, gl: GL): void {
    super.onAdd(map, gl);
    this.numbering = this.own(new Program(gl, NUMBERED, NUMBER));
    this.colouring = this.own(new Program(gl, WHOLE_SCREEN, LOOKED_UP));
    [this.picture, this.frame] = [gl.createTexture(), gl.createFramebuffer()];
    this.own({ dispose: () => gl.deleteTexture(this.picture) });
    this.own({ dispose: () => gl.deleteFramebuffer(this.frame) });
  }

  stateAt({ lng, lat }: LngLat): number {
    const position = this.shapes.offset(lng, lat);
    if (this.width >= NARROWEST) return this.shapes.areaAt(position);
    return this.shapes.centreAt(position, () => Infinity, 4 / this.world);
  }

  prerender(gl: GL): void {
    const { camera, shapes } = this;
    const size = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const wanted = { size: String(size), camera: String(camera) };
    if (wanted.camera === this.pictured.camera && wanted.size === this.pictured.size) return;
    if (wanted.size !== this.pictured.size) bind(gl, 1, this.picture, size);
    this.pictured = wanted;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.picture, 0);
    gl.viewport(0, 0, size[0]!, size[1]!);
    for (const feature of [gl.BLEND, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.CULL_FACE]) gl.disable(feature);
    gl.clearBufferfv(gl.COLOR, 0, [0, 0, 0, 0]);
    if (this.width >= NARROWEST) {
      this.areas ??= this.own(new Mesh(gl, shapes.corners, shapes.owners).ordered(shapes.triangles));
      this.numbering.use({ camera, dotSize: 0 });
      const [middle, half] = [camera[1]!, -1 / camera[3]!];
      this.areas.draw(gl.TRIANGLES, ...shapes.span(middle - half, middle + half));
    } else {
      this.dots ??= this.own(new Mesh(gl, shapes.centres).ordered(this.placed()));
      this.numbering.use({ camera, dotSize: Math.max(1, this.width * this.map.getPixelRatio()) + 0.5 });
      this.dots.draw(gl.POINTS);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  }

  protected draw(gl: GL): void {
    this.screen ??= this.own(
      new Mesh(gl, Float32Array.of(-1, -1, 3, -1, -1, 3)).ordered(Uint32Array.of(0, 1, 2)),
    );
    bind(gl, 1, this.picture);
    this.colouring.use({ opacity: this.opacity, seams: this.hasSeams && this.width > 7 ? 0.35 : 0 });
    this.screen.draw(gl.TRIANGLES);
  }

  private get width(): number {
    return this.shapes.usualWidth * this.world;
  }
}

const SIZED = `${PLACED}
uniform float largest, ratio;
flat out vec4 own;
flat out float radius;
void main() {
  own = colourOf(gl_VertexID);
  radius = ratio * max(1.0, largest * (own.a > 0.0 ? 0.25 + 0.75 * own.a : 0.18));
  gl_PointSize = 2.0 * radius + 2.0;
  gl_Position = placed();
}`;
const DISC = `uniform float opacity, ratio;
flat in vec4 own;
flat in float radius;
out vec4 colour;
void main() {
  float inside = radius - length(gl_PointCoord - 0.5) * (2.0 * radius + 2.0);
  vec3 fill = own.a > 0.0 ? own.rgb : vec3(0.72, 0.75, 0.78);
  float rim = radius > 3.0 * ratio ? clamp(ratio + 0.5 - inside, 0.0, 1.0) : 0.0;
  colour = vec4(mix(fill, vec3(dot(fill, vec3(1)) > 2.2 ? 0.55 : 1.0), 0.85 * rim), 1) * clamp(inside + 0.5, 0.0, 1.0) * max(opacity, rim);
}`;
const FEW = 2000;

/** Discs, whose size follows their value as their colour does. */
export class PointLayer extends StateLayer {
  private program!: Program;
  private discs?: Mesh;

  /** `spacing` is the usual distance between two points, in widths of the world. */
  constructor(
    shapes: Shapes,
    private readonly spacing: number,
  ) {
    super(shapes);
  }

  override onAdd(map: MapLibre, gl: GL): void {
    super.onAdd(map, gl);
    this.program = this.own(new Program(gl, SIZED, DISC));
  }

  stateAt({ lng, lat }: LngLat): number {
    const { largest, world } = this;
    const reach = (state: number) =>
      Math.max(7, largest * (0.25 + 0.75 * (this.paint?.weightOf(state) ?? 0))) / world;
    return this.shapes.centreAt(this.shapes.offset(lng, lat), reach, Math.max(7, largest) / world);
  }

  protected draw(gl: GL, isRepainted: boolean): void {
    this.discs ??= this.own(new Mesh(gl, this.shapes.centres));
    if (isRepainted) this.discs.ordered(this.bottomFirst(this.paint!.pixels));
    const { camera, largest, opacity } = this;
    this.program.use({ camera, largest, opacity, ratio: this.map.getPixelRatio() });
    this.discs.draw(gl.POINTS);
  }

  /** Of a few discs, the small ones lie on top and none is hidden. Of many, those that matter most do. */
  private bottomFirst(pixels: Uint8Array): Uint32Array {
    const placed = this.placed();
    const level = (state: number) =>
      placed.length > FEW ? pixels[4 * state + 3]! : -pixels[4 * state + 3]! & 255;
    const starts = new Uint32Array(257);
    for (const state of placed) starts[level(state) + 1]!++;
    for (let at = 1; at < starts.length; at++) starts[at]! += starts[at - 1]!;
    const order = new Uint32Array(placed.length);
    for (const state of placed) order[starts[level(state)]!++] = state;
    return order;
  }

  private get largest(): number {
    return Math.min(Math.max(0.4 * this.spacing * this.world, this.shapes.size > FEW ? 2 : 11), 20);
  }
}
