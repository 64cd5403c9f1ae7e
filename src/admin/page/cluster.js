import { el } from "./dom.js";
import { counted, duration } from "./format.js";
import { badge, card } from "./parts.js";

/**
 * What it means for requests that Redis is away.
 * @param {RedisStatus} redis
 */
export const outageText = ({ refuses, nodes }) =>
  refuses
    ? "This node refuses every request that is under a limit."
    : `This node serves on 1/${nodes} of each limit, and shows the other nodes as last known.`;

/** @param {RedisStatus} redis */
export function clusterCard(redis) {
  if (redis.trouble === null) {
    return card(
      "Cluster",
      badge("good", `${counted(redis.nodes, "node")} on Redis`),
      el("p", "muted", "Buckets, slots and budgets are those of all nodes. The requests are this node's."),
    );
  }
  return card(
    "Cluster",
    badge("bad", `Redis away for ${duration(redis.away_ms)}`),
    el("p", {}, outageText(redis)),
    el("p", "muted", `Cause: ${redis.trouble}`),
  );
}
