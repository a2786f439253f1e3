// The little of WebGL that the states' layer needs.
type GL = WebGL2RenderingContext;

export const TEXTURE_WIDTH = 2048;

const HEAD = `#version 300 es
precision highp float;
precision highp int;
uniform highp sampler2D colours;
vec4 colourOf(int state) { return texelFetch(colours, ivec2(state & ${TEXTURE_WIDTH - 1}, state >> 11), 0); }
`;

/** Its vertices have a position at location 0, and may have a state at location 1. */
export class Program {
  private readonly handle: WebGLProgram;
  private readonly places = new Map<string, WebGLUniformLocation | null>();

  constructor(
    private readonly gl: GL,
    vertex: string,
    fragment: string,
  ) {
    this.handle = gl.createProgram();
    for (const [kind, source] of [
      [gl.VERTEX_SHADER, vertex],
      [gl.FRAGMENT_SHADER, fragment],
    ] as const) {
      const shader = gl.createShader(kind)!;
      gl.shaderSource(shader, HEAD + source);
      gl.compileShader(shader);
      gl.attachShader(this.handle, shader);
      gl.deleteShader(shader);
    }
    gl.linkProgram(this.handle);
  }

  /** A list is a vec4, and a number a float. The sampler `states` is texture 1, and `colours` texture 0. */
  use(uniforms: Record<string, number | number[]>): void {
    const { gl } = this;
    gl.useProgram(this.handle);
    gl.uniform1i(this.place("states"), 1);
    for (const [name, value] of Object.entries(uniforms)) {
      if (typeof value === "number") gl.uniform1f(this.place(name), value);
      else gl.uniform4fv(this.place(name), value);
    }
  }

  dispose(): void {
    this.gl.deleteProgram(this.handle);
  }

  private place(name: string) {
    if (!this.places.has(name)) this.places.set(name, this.gl.getUniformLocation(this.handle, name));
    return this.places.get(name)!;
  }
}

export class Mesh {
  private readonly handle: WebGLVertexArrayObject;
  private readonly buffers: WebGLBuffer[] = [];
  private readonly indices: WebGLBuffer;
  private count = 0;

  constructor(
    private readonly gl: GL,
    positions: Float32Array,
    states?: Float32Array,
  ) {
    this.handle = gl.createVertexArray();
    this.indices = gl.createBuffer();
    gl.bindVertexArray(this.handle);
    (states ? [positions, states] : [positions]).forEach((values, location) => {
      this.buffers.push(gl.createBuffer());
      gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[location]!);
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 2 - location, gl.FLOAT, false, 0, 0);
    });
    gl.bindVertexArray(null);
  }

  /** Sets which vertices are drawn, and in which order. */
  ordered(indices: Uint32Array): this {
    const { gl } = this;
    gl.bindVertexArray(this.handle);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.indices);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    gl.bindVertexArray(null);
    this.count = indices.length;
    return this;
  }

  draw(mode: number, start = 0, end = this.count): void {
    const { gl } = this;
    gl.bindVertexArray(this.handle);
    gl.drawElements(mode, end - start, gl.UNSIGNED_INT, 4 * start);
    gl.bindVertexArray(null);
  }

  dispose(): void {
    for (const buffer of [...this.buffers, this.indices]) this.gl.deleteBuffer(buffer);
    this.gl.deleteVertexArray(this.handle);
  }
}

/** Binds a texture to a unit. With a size, it gets that size and these pixels. */
export function bind(
  gl: GL,
  unit: number,
  texture: WebGLTexture,
  size?: number[],
  pixels?: Uint8Array,
): void {
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  if (!size) return;
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, size[0]!, size[1]!, 0, gl.RGBA, gl.UNSIGNED_BYTE, pixels ?? null);
}
