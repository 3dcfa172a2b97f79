// Draws skinned models whose poses are the texels of one texture, and picks what is under a pixel.

const [SHADED, SHADOW, GHOST, IDS] = [0, 1, 2, 3];
const PICK_RADIUS = 7;  // a pointer that misses by fewer pixels still hits

/** Decode an array that `dacs/viewer/packing.py` has packed. */
async function unpack(text, Type) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

class Renderer {
  constructor(canvas) {
    const gl = (this.gl = canvas.getContext("webgl2", { stencil: true, alpha: false }));
    if (!gl) throw new Error("The 3D view needs a browser with WebGL 2.");
    gl.getExtension("EXT_color_buffer_float");
    this.figures = this.program(FIGURE_VERTEX, FIGURE_FRAGMENT);
    this.floor = this.program(FLOOR_VERTEX, FLOOR_FRAGMENT);
    this.models = [];
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.picked = gl.createFramebuffer()));
    for (const [format, use] of [[gl.RGBA32F, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]]) {
      const buffer = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, 2 * PICK_RADIUS + 1, 2 * PICK_RADIUS + 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, use, gl.RENDERBUFFER, buffer);
    }
  }

  /** Return a function that selects a program, and sets those of its uniforms that it is given. */
  program(vertex, fragment) {
    const gl = this.gl, program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
    const uniforms = Array.from({ length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) }, (_, k) => {
      const { name, type } = gl.getActiveUniform(program, k);
      return { name, type, at: gl.getUniformLocation(program, name) };
    });
    return (values) => {
      gl.useProgram(program);
      for (const { name, type, at } of uniforms.filter((own) => own.name in values)) {
        if (type === gl.FLOAT_MAT4) gl.uniformMatrix4fv(at, false, values[name]);
        else if (type === gl.FLOAT_VEC3) gl.uniform3fv(at, values[name]);
        else if (type === gl.FLOAT) gl.uniform1f(at, values[name]);
        else gl.uniform1i(at, values[name]);
      }
    };
  }

  /** Replace the models, given their meshes as unpacked arrays. */
  load(models, meshes) {
    const gl = this.gl;
    this.buffers?.forEach((buffer) => gl.deleteBuffer(buffer));
    this.buffers = [];
    const arrays = meshes.map(([vertices, faces]) => {
      const array = gl.createVertexArray();
      gl.bindVertexArray(array);
      for (const [kind, data] of [[gl.ARRAY_BUFFER, vertices], [gl.ELEMENT_ARRAY_BUFFER, faces]]) {
        this.buffers.push(gl.createBuffer());
        gl.bindBuffer(kind, this.buffers.at(-1));
        gl.bufferData(kind, data, gl.STATIC_DRAW);
      }
      for (let k = 0; k < 6; k++) {
        gl.enableVertexAttribArray(k);
        gl.vertexAttribPointer(k, k < 5 ? 4 : 1, gl.FLOAT, false, 84, 16 * k);
      }
      return { array, corners: faces.length };
    });
    this.models = models.map((model) => ({ objects: false, ...model, ...arrays[model.mesh] }));
  }

  setTexels(texels) {
    const gl = this.gl, rows = Math.ceil(texels.length / 4 / TEXTURE_WIDTH);
    const padded = new Float32Array(4 * TEXTURE_WIDTH * rows);
    padded.set(texels);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, TEXTURE_WIDTH, rows, 0, gl.RGBA, gl.FLOAT, padded);
  }

  drawModels(uniforms, pass) {
    const gl = this.gl;
    for (const model of this.models.filter((own) => Boolean(own.ghost) === (pass === GHOST))) {
      this.figures({ ignored: 0, ...uniforms, ...model, pass, flatten: pass === SHADOW });
      gl.bindVertexArray(model.array);
      gl.drawElementsInstanced(gl.TRIANGLES, model.corners, gl.UNSIGNED_INT, 0, model.count);
    }
  }

  draw(uniforms, ghosts) {
    const gl = this.gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.clearColor(0.957, 0.961, 0.969, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    this.floor(uniforms);
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    // Planar shadows. The stencil darkens each pixel only once.
    gl.enable(gl.STENCIL_TEST);
    gl.stencilFunc(gl.EQUAL, 0, 255);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    this.drawModels(uniforms, SHADOW);
    gl.disable(gl.STENCIL_TEST);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    // A ghost shows only its nearest surface, and stays behind all that is solid.
    for (const visible of ghosts ? [false, true] : []) {
      gl.colorMask(visible, visible, visible, visible);
      this.drawModels(uniforms, GHOST);
    }
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.drawModels(uniforms, SHADED);
  }

  /** Return the point and the id nearest to a position [px] in a view of some size, or null. */
  pick(uniforms, x, y, width, height) {
    const gl = this.gl, side = 2 * PICK_RADIUS + 1, pixels = new Float32Array(4 * side * side);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.picked);
    gl.viewport(PICK_RADIUS - Math.floor(x), PICK_RADIUS + 1 - height + Math.floor(y), width, height);
    gl.disable(gl.BLEND);
    gl.enable(gl.DEPTH_TEST);
    gl.clearColor(0, 0, 0, 0);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.drawModels(uniforms, IDS);
    gl.readPixels(0, 0, side, side, gl.RGBA, gl.FLOAT, pixels);
    let best = null, least = PICK_RADIUS + 0.5;
    for (let k = 0; k < side * side; k++) {
      const miss = Math.hypot((k % side) - PICK_RADIUS, Math.floor(k / side) - PICK_RADIUS);
      if (pixels[4 * k + 3] && miss < least) {
        [best, least] = [{ point: [...pixels.subarray(4 * k, 4 * k + 3)], id: pixels[4 * k + 3] }, miss];
      }
    }
    return best;
  }
}
