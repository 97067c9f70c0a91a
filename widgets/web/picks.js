// A user's click, and nothing else, picks. It is told as what was picked, never as a row's number, in a model's tags.
window.covarlabPicks = {
  tell(model, pick) {
    model.tags = [JSON.stringify(pick), Math.random()]; // the same pick twice is two changes
  },

  // The pair whose spot is nearest to a tap on the map; nothing, if none is within reach.
  nearest(plot, spots, { sx, sy }) {
    const { x_scale, y_scale } = Bokeh.index.find_one(plot).frame, { x, y, size } = spots.data;
    let pick = {}, least = Infinity;
    for (let k = 0; k < x.length; k++) {
      const away = Math.hypot(x_scale.compute(x[k]) - sx, y_scale.compute(y[k]) - sy);
      if (away < least && away < size[k] / 2 + 3) [least, pick] = [away, { pair: [x[k], y[k]].sort((a, b) => a - b) }];
    }
    return pick;
  },
};
