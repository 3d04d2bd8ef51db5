// The little of Node.js that the binding and its example use, for the type checker.
declare const process: {
  env: Record<string, string | undefined>;
  dlopen(module: object, path: string): void;
};
declare function setImmediate(callback: (value?: unknown) => void): void;
