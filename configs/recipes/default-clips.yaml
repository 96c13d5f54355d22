# The default network as a clip classifier, from scratch on one dataset, for comparison with published figures.
name: default-clips
datasets: [ESC-50, UrbanSound8K]
network: {name: clip-listener}
fit: {epochs: 160, batch_size: 128, optimiser: muon, learning_rate: 0.003, weight_decay: 0.1}
clips:
  overlap: 0.7
  validation: false
  random_start: true
  blend: 0.6
  mixup: 0.5
  mask: 0.3
  band_shift: 3
  stretch: 0.3
  gain_db: 6
  label_smoothing: 0.1
quick:
  fit: {epochs: 65, batch_size: 64, optimiser: muon, learning_rate: 0.003, weight_decay: 0.1}
