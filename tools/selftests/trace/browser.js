// SPDX-License-Identifier: GPL-2.0
// Appended to a report by ./browser. It uses the page as a reader would, and notes what it sees.
{
	const seen = {};
	const texts = selector => all(selector).map(element => element.textContent).join('|');
	const pointAt = (selector, across) => {
		const frame = document.querySelector(`${selector} .frame`), box = frame.getBoundingClientRect();
		frame.dispatchEvent(new PointerEvent('pointermove',
			{ bubbles: true, clientX: box.left + across * box.width, clientY: box.top + 5 }));
	};
	const firstLane = () => `${texts('output')}: ${texts('.lane:first-child .strip div')}`;

	// The colour at a place in the first picture, both shares from its lower left corner.
	async function colourAt(across, up) {
		const image = new Image(), canvas = document.createElement('canvas').getContext('2d');
		await new Promise(loaded => {
			image.onload = image.onerror = loaded;
			image.src = document.querySelector('image').href.baseVal;
		});
		canvas.drawImage(image, -Math.floor(across * image.width), -Math.floor((1 - up) * image.height));
		return canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join();
	}

	(async () => {
		if (slider) {
			seen.last = firstLane();
			slider.value = 2;
			slider.dispatchEvent(new Event('input'));
			seen.slid = firstLane();
			document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', bubbles: true }));
			seen.key = firstLane();
		} else {
			pointAt('.chart', 0.75);
			seen.tip = texts('#tip div');
			document.querySelector('button[data-heap]').click();
			seen.hidden = all('polyline').filter(line => getComputedStyle(line).display === 'none').length;
			seen.colours = [await colourAt(0.1, 0.2), await colourAt(0.6, 0.2), await colourAt(0.6, 0.9)].join(' ');
		}
		seen.injected = all('img').length;
		seen.overflow = document.documentElement.scrollWidth > innerWidth;
		document.body.replaceChildren(make('pre', '',
			Object.entries(seen).map(([name, value]) => `\nseen ${name} ${value}`).join('') + '\n'));
	})();
}
