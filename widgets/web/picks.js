// A user's click, and nothing else, picks. It is told as what was picked, never as a row's number, in a model's tags.
window.covarlabPicks = {
  tell(model, pick) {
    model.tags = [JSON.stringify(pick), Math.random()]; // the same pick twice is two changes
  },

  // The row of the point that is nearest to a tap, among those within their reach in pixels; or -1.
  nearestPoint(plot, points, { sx, sy }, reach) {
    const { x_scale, y_scale } = Bokeh.index.find_one(plot).frame, { x, y } = points.data;
    let nearest = -1, least = Infinity;
    for (let k = 0; k < x.length; k++) {
      const away = Math.hypot(x_scale.compute(x[k]) - sx, y_scale.compute(y[k]) - sy);
      if (away < least && away < reach(k)) [least, nearest] = [away, k];
    }
    return nearest;
  },

  // The pair whose spot is nearest to a tap on the map, or nothing.
  nearest(plot, spots, tap) {
    const { x, y, size } = spots.data, k = this.nearestPoint(plot, spots, tap, (row) => size[row] / 2 + 3);
    return k < 0 ? {} : { pair: [x[k], y[k]].sort((a, b) => a - b) };
  },
};
