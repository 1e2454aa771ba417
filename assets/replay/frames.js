// What the table shows: an action as it unfolds, a whole phase, or a mistake beside the better option.

// The first `share` of a path, by length.
function travelled(path, share) {
  const legs = path.slice(1).map(([x, y], i) => Math.hypot(x - path[i][0], y - path[i][1]));
  let left = share * legs.reduce((sum, leg) => sum + leg, 0);
  for (const [i, leg] of legs.entries()) {
    if (left < leg) return [...path.slice(0, i + 1), [0, 1].map((axis) => mix(path[i][axis], path[i + 1][axis], left / leg))];
    left -= leg;
  }
  return path;
}

function motion(at, progress) {
  const before = nodes[at.parent] || at, eased = progress * progress * (3 - 2 * progress), late = Math.max(0, 2 * progress - 1);
  const poses = new Map(at.poses), trails = [], faded = [], bends = new Map(at.bends);
  for (const [piece, pose] of at.changes || []) {
    const was = before.poses.get(piece);
    if (was && !pose) faded.push([piece, was]);
    if (!was || !pose) continue;
    const path = travelled([was, ...(bends.get(piece) || []), pose], eased), [x, y] = last(path);
    const turn = ((((pose[2] - was[2]) % 360) + 540) % 360) - 180;
    poses.set(piece, [x, y, was[2] + turn * eased, pose[3], (late ? pose : was)[4]]);
    trails.push([piece, path]);
  }
  const arrows = (at.arrows || []).map((arrow) => ({ ...arrow, points: travelled(arrow.points, Math.min(1, 2.5 * progress + 0.01)) }));
  const marks = [...arrows, ...(progress === 1 ? [...at.pins, ...(at.marks || []), ...(at.drawings || [])] : [])];
  return { poses, trails, faded, marks, involved: at.involved, opacity: mix(1, game.ghost, late), control: (late ? at : before).control, states: at.states };
}

function picture(phase) {
  const at = last(phase), drawings = phase.flatMap((node) => node.drawings || []);
  return { poses: at.poses, control: at.control, states: at.states, opacity: game.ghost, faded: at.picture?.faded, marks: [...(at.picture?.marks || []), ...at.pins, ...drawings] };
}

function withBetter(frame, { ghosts, marks, units }) {
  return { ...frame, ghosts, marks: [...frame.marks, ...marks], involved: [...units, ...(frame.involved || [])] };
}
