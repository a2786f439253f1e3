/** A chosen file, with the `meta.properties` that NoiseCapture writes beside a track. */
export interface Recording {
  file: File;
  meta?: File;
}

export function recordingsOf(files: File[]): Recording[] {
  const all = files.map((file) => {
    const track = /^track(.*)\.geojson(\.gz)?$/.exec(file.name);
    return { file, meta: files.find(({ name }) => track && name === `meta${track[1]}.properties`) };
  });
  return all.filter(({ file }) => !all.some(({ meta }) => meta === file));
}

/** A track and its meta go as one archive, as from the app. The meta names the phone, and holds the tags. */
export async function contentOf({ file, meta }: Recording): Promise<Blob> {
  if (!meta) return file;
  const { gunzipSync, zipSync } = await import("fflate");
  const [track, properties] = await Promise.all([file.arrayBuffer(), meta.arrayBuffer()]);
  const members = {
    "track.geojson": file.name.endsWith(".gz") ? gunzipSync(new Uint8Array(track)) : new Uint8Array(track),
    "meta.properties": new Uint8Array(properties),
  };
  // With a fixed date, a second import makes the same bytes.
  return new Blob([zipSync(members, { level: 1, mtime: new Date(2000, 0, 1) }) as BufferSource]);
}
