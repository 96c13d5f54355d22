format_version: 1
name: default
licence: CC BY-NC-SA 4.0 (the training data is non-commercial)
data: [alarm-clock-scapes, ambie, ambient-engine, ambient-sound, animalworld, antum-sounds, assaultcube, berlin-noise, cdda,
  cdogs, covid-coughs, dcase2016-office, digabi-music, dog-alarm, donateacry, donateacry-raw, dynamic-surroundings, dynamic-surroundings-1,
  emospeech-backgrounds, ESC-50, exile, extra, focus-flow, gui-project, homedecor, household-noise, instruments-fsd, inter-floor,
  keystrokes, kitchen20, kitchen20-living-lab, librosa-examples, lincity, luanti-ambience, mosaic-freixa, mosaic-stillings,
  musan, noice, noise-of-life, noisekun, noixer, noixer-ambience, obsidian-ambient, open-sound-effects, openclonk, opensfx,
  ovos-noises, phoebe, picovoice-speech, powered-tools, protosound, protosound-freesound, redeclipse, ritta, scratch, sensing-holdout,
  sesa, sonorium, sonyc, sound-monster, soundfx-library, soundscape-app, soundscape-examples, soundsense, speech-commands-noise,
  station-14, synthetic, tumult, UrbanSound8K, us8k-arwan1, us8k-balajiabcd, us8k-brankonymous, us8k-dsalvog, us8k-grubi97,
  us8k-hbagchi, us8k-jack-sloan, us8k-jaron, us8k-langtowl, us8k-yashagrawalforproject, voxelibre, yellowstone]
network: {name: listener}
sample_rate: 16000
hop_samples: 3072
windows_s: [0.96, 2.304]
look_ahead_s: 0.0
activation: sigmoid
embedding_size: 384
labels:
  air_conditioner: {threshold: 0.354, min_duration_s: 0.0, sure_above: 0.9427, long_weight: 0.5, enabled: false, nuisance: true}
  car_horn: {threshold: 0.858, min_duration_s: 0.0, sure_above: 0.9379, long_weight: 0.5, enabled: true, nuisance: true}
  children_playing: {threshold: 0.646, min_duration_s: 2.9, sure_above: 0.9821, long_weight: 0.8, enabled: true, nuisance: true}
  dog_bark: {threshold: 0.917, min_duration_s: 0.0, sure_above: 0.9651, long_weight: 0.8, enabled: true, nuisance: true}
  drilling: {threshold: 0.142, min_duration_s: 2.9, sure_above: 0.8324, long_weight: 0.8, enabled: false, nuisance: true}
  engine_idling: {threshold: 0.711, min_duration_s: 2.9, sure_above: 0.9866, long_weight: 0.8, enabled: true, nuisance: true}
  gun_shot: {threshold: 0.917, min_duration_s: 0.0, sure_above: 0.997, long_weight: 0.8, enabled: true, nuisance: true}
  jackhammer: {threshold: 0.858, min_duration_s: 2.9, sure_above: 0.9945, long_weight: 0.8, enabled: false, nuisance: true}
  siren: {threshold: 0.711, min_duration_s: 1.0, sure_above: 0.9866, long_weight: 0.2, enabled: true, nuisance: true}
  music: {threshold: 0.646, min_duration_s: 2.9, sure_above: 0.9821, long_weight: 0.8, enabled: true, nuisance: true}
  speech: {threshold: 0.953, min_duration_s: 1.0, sure_above: 0.9984, long_weight: 0.5, enabled: true, nuisance: true}
  shouting: {threshold: 0.818, min_duration_s: 1.0, sure_above: 0.9926, long_weight: 0.5, enabled: true, nuisance: true}
  baby_crying: {threshold: 0.574, min_duration_s: 2.9, sure_above: 0.9759, long_weight: 0.8, enabled: true, nuisance: true}
  alarm: {threshold: 0.891, min_duration_s: 1.9, sure_above: 0.9959, long_weight: 0.2, enabled: true, nuisance: true}
  banging: {threshold: 0.646, min_duration_s: 1.9, sure_above: 0.9821, long_weight: 0.8, enabled: true, nuisance: true}
  footsteps: {threshold: 0.973, min_duration_s: 0.4, sure_above: 0.9991, long_weight: 0.5, enabled: true, nuisance: true}
  aircraft: {threshold: 0.858, min_duration_s: 1.0, sure_above: 0.9945, long_weight: 0.8, enabled: true, nuisance: true}
  train: {threshold: 0.964, min_duration_s: 0.4, sure_above: 0.9988, long_weight: 0.2, enabled: true, nuisance: true}
  fireworks: {threshold: 0.289, min_duration_s: 2.9, sure_above: 0.9242, long_weight: 0.8, enabled: false, nuisance: true}
  glass_breaking: {threshold: 0.769, min_duration_s: 1.9, sure_above: 0.9901, long_weight: 0.2, enabled: true, nuisance: true}
  chainsaw: {threshold: 0.937, min_duration_s: 0.4, sure_above: 0.9978, long_weight: 0.8, enabled: true, nuisance: true}
  rooster: {threshold: 0.953, min_duration_s: 1.0, sure_above: 0.9984, long_weight: 0.2, enabled: true, nuisance: true}
  church_bells: {threshold: 0.646, min_duration_s: 1.9, sure_above: 0.9821, long_weight: 0.2, enabled: true, nuisance: true}
  rain: {threshold: 0.3, min_duration_s: 1.9, sure_above: 0.9278, long_weight: 0.8, enabled: true, nuisance: false}
  wind: {threshold: 0.7, min_duration_s: 1.9, sure_above: 0.9859, long_weight: 0.8, enabled: true, nuisance: false}
  birds: {threshold: 0.7, min_duration_s: 1.9, sure_above: 0.9859, long_weight: 0.8, enabled: true, nuisance: false}
