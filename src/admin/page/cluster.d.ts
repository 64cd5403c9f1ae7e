interface RedisStatus {
  nodes: number;
  trouble: string | null;
  away_ms: number;
  refuses: boolean;
}

interface Readings {
  cluster: { redis: RedisStatus | null };
}
