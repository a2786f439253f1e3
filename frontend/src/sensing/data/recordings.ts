/** A chosen file, with the `meta.properties` that NoiseCapture writes beside a track. */
export interface Recording {
  file: File;
  meta?: File;
}

// FIT and TCX files cannot be imported. They are sent all the same, so that none is left out in silence.
const ACTIVITY = /(^|\/)[^./][^/]*\.(gpx|fit|tcx)(\.gz)?$/i;

/** The tracks in a zip of GPX files, or else the file. An export's photos and messages are not sent. */
async function unzipped(file: File): Promise<File[]> {
  if (!/\.zip$/i.test(file.name)) return [file];
  try {
    const { unzipSync } = await import("fflate");
    const content = new Uint8Array(await file.arrayBuffer());
    const members = Object.entries(unzipSync(content, { filter: ({ name }) => ACTIVITY.test(name) }));
    const tracks = members.map(([name, bytes]) => new File([bytes as BufferSource], name.split("/").at(-1)!));
    return tracks.length ? tracks : [file];
  } catch {
    // The server says what is wrong with it.
    return [file];
  }
}

export async function recordingsOf(chosen: File[]): Promise<Recording[]> {
  const files = (await Promise.all(chosen.map(unzipped))).flat();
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
