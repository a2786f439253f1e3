// Runs on the audio thread, so that no sample is missed. It posts each slice's mean square, and never sound.
registerProcessor(
  "meter",
  class extends AudioWorkletProcessor {
    sum = 0;
    count = 0;

    constructor({ processorOptions }) {
      super();
      this.slice = processorOptions.slice;
    }

    process([[samples = []]]) {
      for (const sample of samples) {
        this.sum += sample * sample;
        if (++this.count < this.slice) continue;
        this.port.postMessage(this.sum / this.count);
        this.sum = this.count = 0;
      }
      return true;
    }
  },
);
