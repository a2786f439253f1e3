// The phone's microphone and position.
import { aWeighting } from "./loudness";
import workletUrl from "./meter-worklet.js?url";

export const SLICES_PER_SECOND = 4;
// A microphone clicks, or is mute, as it starts.
const WARM_UP = 2;
const STALLED_MS = 5000;

const FAULTS: Record<string, string> = {
  NotAllowedError:
    "The microphone is blocked. Allow it in the browser's settings for this site, and try again.",
  NotFoundError: "This device has no microphone.",
  NotReadableError: "The microphone is in use by another app.",
};

async function openMicrophone(): Promise<MediaStream> {
  // The browser would otherwise even out the very loudness that is to be measured.
  const audio = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error: Error) => {
    throw new Error(FAULTS[error.name] ?? `The microphone could not be started: ${error.message}`);
  });
}

/** The A-weighted mean square of each slice of the next seconds. `onSlice` sees them as they come. */
export async function listen(seconds: number, signal: AbortSignal, onSlice: (slices: number[]) => void) {
  if (!isSecureContext)
    throw new Error("Browsers allow the microphone only over HTTPS. Tell the organisers.");
  // Safari starts audio only in direct answer to a tap, so this comes before any waiting.
  const audio = new AudioContext();
  let stream: MediaStream | undefined;
  let watchdog: number | undefined;
  try {
    stream = await openMicrophone();
    await audio.audioWorklet.addModule(workletUrl);
    signal.throwIfAborted();
    const meter = new AudioWorkletNode(audio, "meter", {
      channelCount: 1,
      channelCountMode: "explicit",
      processorOptions: { slice: Math.round(audio.sampleRate / SLICES_PER_SECOND) },
    });
    const filters = aWeighting(audio.sampleRate).map((section) => new IIRFilterNode(audio, section));
    [...filters, meter, audio.destination].reduce<AudioNode>(
      (from, to) => from.connect(to),
      audio.createMediaStreamSource(stream),
    );
    audio.resume();

    const heard: number[] = [];
    await new Promise<void>((resolve, reject) => {
      const interrupted = () => reject(new Error("The measurement was interrupted. Keep this page open."));
      watchdog = setTimeout(interrupted, STALLED_MS);
      stream!.getAudioTracks()[0]!.onended = stream!.getAudioTracks()[0]!.onmute = interrupted;
      signal.onabort = () => reject(signal.reason);
      meter.port.onmessage = ({ data }) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(interrupted, STALLED_MS);
        heard.push(data);
        onSlice(heard.slice(WARM_UP));
        if (heard.length === WARM_UP + seconds * SLICES_PER_SECOND) resolve();
      };
    }).finally(() => {
      meter.port.onmessage = null;
    });
    const slices = heard.slice(WARM_UP);
    if (!slices.some(Boolean)) throw new Error("The microphone gave no signal at all. Is it muted?");
    return slices;
  } finally {
    clearTimeout(watchdog);
    for (const track of stream?.getTracks() ?? []) track.stop();
    audio.close();
  }
}

export interface Place {
  lat: number;
  lon: number;
  accuracy: number;
}

/** Where the phone is, or null if it cannot or may not tell. */
export function locate(): Promise<Place | null> {
  return new Promise((resolve) =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lon: coords.longitude, accuracy: coords.accuracy }),
      () => resolve(null),
      { enableHighAccuracy: true, maximumAge: 5000, timeout: 30_000 },
    ),
  );
}
