# Piczak (2015), long segments.
name: piczak-long
datasets: [ESC-50, UrbanSound8K]
network: {name: piczak, frames: 101}
fit:
  epochs: 150
  batch_size: 1000
  optimiser: sgd
  learning_rate: 0.01
  weight_decay: 0.002  # the gradient of an L2 penalty of 0.001
  schedule: constant
clips:
  overlap: 0.5  # the paper says 0.9, but its author reports that his code used 0.5
  copies:
    ESC-50: {count: 4}
    ESC-10:
      count: 10
      classes:
        dog: {pitch: [-4, 4], stretch: [0.95, 1.1]}
        crying_baby: {pitch: [-3, 6], stretch: [0.8, 1.3]}
        sneezing: {pitch: [-4, 4], stretch: [0.9, 1.2]}
        chainsaw: {pitch: [-4, 2], stretch: [0.9, 1.2]}
        rooster: {pitch: [-3, 2], stretch: [0.95, 1.1]}
        sea_waves: {stretch: [0.9, 1.2]}
        helicopter: {stretch: [0.9, 1.2]}
quick:
  fit: {epochs: 110, batch_size: 256, optimiser: muon, learning_rate: 0.0014, weight_decay: 0.05}
  clips: {overlap: 0.5, random_start: true, band_shift: 2, stretch: 0.2, gain_db: 4, blend: 0.6, mixup: 0.3}
