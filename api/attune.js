// Tells attune about a Node.js program's tasks, marks and counters. Without attune, it does
// nothing. Copy this file into your project. MIT licence, as attune has it.
// @ts-check
"use strict";

const [TASK_BEGIN, TASK_END, ASYNC_BEGIN, ASYNC_END, MARK, COUNTER, PAUSE, RESUME] = [
  1, 2, 3, 4, 5, 6, 7, 8,
];

/** @returns {(operation: number, name?: string, value?: number) => number} */
function load() {
  const agent = { exports: () => 0 };
  const path = process.env.ATTUNE_AGENT_LIBRARY;
  try {
    if (path) process.dlopen(agent, path);
  } catch {
    // The program runs as it would without attune.
  }
  return agent.exports;
}

const call = load();

/**
 * Runs `work`, whose samples belong to the task.
 * @template T
 * @param {string} name
 * @param {() => T} work
 * @returns {T}
 */
function task(name, work) {
  call(TASK_BEGIN, name);
  try {
    return work();
  } finally {
    call(TASK_END);
  }
}

/**
 * Awaits `work`. The task is timed, and has no samples.
 * @template T
 * @param {string} name
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
async function asyncTask(name, work) {
  const number = call(ASYNC_BEGIN, name);
  try {
    return await work();
  } finally {
    call(ASYNC_END, "", number);
  }
}

/** @param {string} name */
function mark(name) {
  call(MARK, name);
}

/**
 * Sets its level.
 * @param {string} name
 * @param {number} value
 */
function counter(name, value) {
  call(COUNTER, name, value);
}

/** Pauses the whole collection. */
function pause() {
  call(PAUSE);
}

function resume() {
  call(RESUME);
}

module.exports = { task, asyncTask, mark, counter, pause, resume };
