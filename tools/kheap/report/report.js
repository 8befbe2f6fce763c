// SPDX-License-Identifier: GPL-2.0
// Reads its data from the figures. Users' text goes in only as textContent.
'use strict';

const steps = Number(document.body.dataset.steps);
const slider = document.querySelector('#stepper input');
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function make(tag, className = '', ...children) {
	const element = document.createElement(tag);
	element.className = className;
	element.append(...children);
	return element;
}

function format(value, unit) {
	if (unit === 'percent')
		return `${value.toFixed(1)}%`;
	if (unit === 'count' || value < 10000 && value % 1024)
		return Math.round(value).toLocaleString('en');
	const power = Math.min(4, Math.floor(Math.log2(value || 1) / 10));
	return Number((value / 1024 ** power).toFixed(1)) + ['', 'K', 'M', 'G', 'T'][power];
}

function spanOf(rect) {
	const [first, last, offset, size, requested, used] = rect.dataset.span.split(' ').map(Number);
	const name = rect.textContent, fill = rect.getAttribute('fill');
	return { first, last, offset, size, requested, used, name, fill };
}

function describe({ name, size, offset, requested, used }) {
	return `${name}: ${size} bytes at ${offset}` +
		(used && requested && requested !== size ? `, of which ${requested} asked for` : '');
}

// The line that marks one moment in every figure.

const plots = all('g.heap, g.chart').map(group => {
	const frame = group.querySelector('.frame');
	const cursor = frame.cloneNode();
	cursor.setAttribute('class', 'cursor');
	cursor.setAttribute('stroke', slider ? 'none' : '#1f2933');
	cursor.setAttribute('fill', '#1f293314');
	cursor.setAttribute('width', slider ? Math.max(1, frame.width.baseVal.value / steps) : 0.01);
	cursor.style.display = 'none';
	group.append(cursor);
	return { group, frame, cursor };
});

function moveCursors(share) {
	for (const { frame, cursor } of plots) {
		cursor.style.display = share === null ? 'none' : '';
		cursor.setAttribute('x', frame.x.baseVal.value + share * frame.width.baseVal.value);
	}
}

// Read-outs under the pointer.

const tip = make('div');
tip.id = 'tip';
tip.hidden = true;
document.body.append(tip);

function chartRows({ group, frame }, share) {
	const x = frame.x.baseVal.value + share * frame.width.baseVal.value;
	return all('polyline:not(.off)', group).map(line => {
		const distances = [...line.points].map(point => Math.abs(point.x - x));
		const value = Number(line.dataset.values.split(' ')[distances.indexOf(Math.min(...distances))]);
		const key = document.querySelector(`button[data-heap="${line.dataset.heap}"]`);
		const row = make('div', '', ...key.cloneNode(true).childNodes,
			make('b', '', format(value, group.dataset.unit)));
		return { value, row };
	}).sort((a, b) => b.value - a.value).map(({ row }) => row);
}

function heapRows({ group }, height, target) {
	return [make('div', '', target.dataset.span ? describe(spanOf(target)) :
		`address ${format(height * group.dataset.top, 'bytes')}`)];
}

function hideTip() {
	tip.hidden = true;
	if (!slider)
		moveCursors(null);
}

function point(plot, event) {
	const box = plot.frame.getBoundingClientRect();
	const share = (event.clientX - box.left) / box.width;
	const height = (box.bottom - event.clientY) / box.height;
	if (Math.min(share, height) < 0 || Math.max(share, height) > 1)
		return hideTip();

	const step = Math.max(1, Math.ceil(share * steps));
	const rows = plot.group.matches('.chart') ? chartRows(plot, share) : heapRows(plot, height, event.target);
	tip.replaceChildren(make('div', '', `${slider ? 'step' : 'operation'} ${format(step, 'count')}`), ...rows);
	tip.hidden = false;
	tip.style.left = `${Math.max(0, Math.min(event.clientX + 16, innerWidth - tip.offsetWidth - 24))}px`;
	tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
	if (!slider)
		moveCursors(share);
	else if (event.buttons)
		showStep(step);
}

for (const plot of plots) {
	const svg = plot.group.ownerSVGElement;
	svg.onpointermove = svg.onpointerdown = event => point(plot, event);
	svg.onpointerleave = hideTip;
}

// A key's button picks out its lines while pointed at, and hides them when pressed.

for (const button of all('button[data-heap]')) {
	const isMine = line => line.dataset.heap === button.dataset.heap;
	const pickOut = on => all('polyline').forEach(line => line.classList.toggle('dim', on && !isMine(line)));
	button.onpointerenter = () => pickOut(button.getAttribute('aria-pressed') === 'true');
	button.onpointerleave = () => pickOut(false);
	button.onclick = () => {
		const hide = button.getAttribute('aria-pressed') === 'true';
		button.setAttribute('aria-pressed', !hide);
		all('polyline').filter(isMine).forEach(line => line.classList.toggle('off', hide));
		pickOut(false);
	};
}

// A script's heaps at one step.

const lanes = slider ? all('figure:has(.heap)').map(figure => ({
	label: figure.querySelector('svg').getAttribute('aria-label'),
	top: Number(figure.querySelector('.heap').dataset.top),
	spans: all('[data-span]', figure).map(spanOf),
	notes: all('li', figure),
})) : [];

function drawExtent(span, top, step) {
	const isNamed = span.used && span.name !== '(reserved)';
	const cell = make('div', !span.used ? 'free' : !isNamed ? 'reserved' : span.first === step ? 'new' : '');
	const slack = isNamed && span.requested ? 100 * span.requested / span.size : 100;
	if (isNamed)
		cell.append(make('b', '', span.name));
	if (isNamed || !span.used)
		cell.append(make('span', '', span.size % 1024 ? span.size : `${span.size / 1024}K`));
	cell.title = describe(span);
	cell.style.left = `${100 * span.offset / top}%`;
	cell.style.width = `${100 * Math.min(span.size, top - span.offset) / top}%`;
	cell.style.background = `linear-gradient(to right, transparent ${slack}%, #fff8 ${slack}%) ${span.fill}`;
	return cell;
}

function drawLane({ label, top, spans, notes }, step) {
	const standing = spans.filter(span => span.first <= step && step <= span.last && span.offset < top);
	const note = notes[step - 1];
	return make('div', 'lane', make('b', '', label),
		make('div', 'strip', ...standing.map(span => drawExtent(span, top, step))),
		make('small', note?.className, note?.querySelector('span').textContent ?? ''));
}

function showStep(wanted) {
	const step = Math.max(1, Math.min(steps, wanted));
	slider.value = step;
	document.querySelector('output').textContent = `step ${step} of ${steps}`;
	document.querySelector('#step-text').textContent = lanes[0].notes[step - 1]?.querySelector('code').textContent;
	document.querySelector('#strips').replaceChildren(...lanes.map(lane => drawLane(lane, step)));
	moveCursors((step - 1) / steps);
}

if (slider) {
	const move = by => showStep(Number(slider.value) + by);
	document.querySelector('#stepper').hidden = false;
	document.querySelector('#back').onclick = () => move(-1);
	document.querySelector('#forward').onclick = () => move(1);
	slider.oninput = () => move(0);
	document.onkeydown = event => {
		if (event.target !== slider && !event.altKey)
			move({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0);
	};
	showStep(Number(location.hash.slice(1)) || steps);
}
