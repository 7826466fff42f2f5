/* Devices of one model share a queue and a board, under the name of the first of them. */
import { t } from '../i18n.js';
import { choices, varied } from '../server/navigation.js';

/** @param {Device[]} devices */
export const poolsOf = (devices) => devices.filter((device) => device.pool === device.name);

/**
 * Those with boards.
 * @param {Device[]} devices
 */
export const timedPools = (devices) => poolsOf(devices).filter((pool) => pool.clock !== 'none');

/** @param {Device[]} devices @param {string | null | undefined} name */
export const poolName = (devices, name) => devices.find((device) => device.name === name)?.pool;

/** @param {Device[]} pools @param {string | null | undefined} chosen */
export const deviceSwitch = (pools, chosen) =>
  choices(
    'segments',
    t('Device'),
    pools.map(({ name }) => [varied({ device: name, board: null }), name, name === chosen]),
  );
